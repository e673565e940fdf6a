description: Tools for files, commands and the web, and how to use them
plugins: [guidance, files, search, shell, web]
