"""The analyser of English: words, tags, clauses and forms."""
