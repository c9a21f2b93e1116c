"""Reading Excel, Word, PowerPoint and PDF files. All but `reading` and `document` load in a child process only."""
