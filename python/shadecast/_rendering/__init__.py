"""Frames, shadow maps and shaders."""
