"""Results as files for people to read: spreadsheets, and the web page of a comparison."""
