"""Keys, storage, the split, the audit log, and the gate that decides what leaves."""
