"""Where papers and results come from: folders, the ACL Anthology, tables and imports."""
