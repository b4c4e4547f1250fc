"""Contacts: finding them, and the forces that they carry."""
