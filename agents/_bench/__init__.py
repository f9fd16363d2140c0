"""The measurements behind `ft-gym bench`."""
