"""Files that survive a crash: atomic writes, cached stages, stored replies and release pointers."""
