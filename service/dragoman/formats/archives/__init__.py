"""What Office files and e-books share: a zip archive whose XML parts are edited."""
