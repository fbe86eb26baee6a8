"""How results are shown: blocks of text and tables, reports, figures and the style of plots."""
