"""What ordinary text holds besides plain words: quantities, labels, capitals and paired marks."""
