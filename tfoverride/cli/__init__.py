"""The command line. Commands are thin, and all writing happens here."""
