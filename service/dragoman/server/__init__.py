"""The HTTP service: routes that only parse, delegate and format, behind one gateway."""
