"""Reading and writing the files that Jedi is given and keeps."""
