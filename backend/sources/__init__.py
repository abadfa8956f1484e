"""What comes from outside: files, the ACL Anthology, HTTP, and tables that people bring."""
