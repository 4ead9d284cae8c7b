"""A user's work, without Qt: scenes and runs, the project file, exports and samples."""
