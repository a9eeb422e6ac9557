"""The routes, one module for each API. They only parse, delegate and format."""
