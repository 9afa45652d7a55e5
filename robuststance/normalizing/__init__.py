"""How words are disguised, and how `normalize` reads them back."""
