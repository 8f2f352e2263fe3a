"""Carries out the fixes that findings describe."""
