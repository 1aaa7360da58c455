string link
string[] bases
