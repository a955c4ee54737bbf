//! Steps side by side, pages, files, commands, and getting a result out.
