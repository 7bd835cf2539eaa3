"""Text with inline markup, in terms that every document format shares."""
