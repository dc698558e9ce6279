"""The files that `input_file` takes: plain lists, tables, bookmarks and sitemaps."""
