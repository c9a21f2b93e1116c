"""Reading Excel, Word, PowerPoint and PDF files. Only `reading` and `document` load outside the reader's process."""
