"""Plain text and interface strings: ICU messages, and menu items with accelerators."""
