"""Text and corpora: everything that both engines need before they learn."""
