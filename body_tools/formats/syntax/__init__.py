"""Parsers for YAML and XML, whose nodes know their file and line. They know nothing about robots."""
