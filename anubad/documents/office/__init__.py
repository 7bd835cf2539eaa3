"""What office documents share: a ZIP package of XML parts, and paragraphs of styled runs."""
