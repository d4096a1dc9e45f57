"""Turns a family that is written as formulas into an ordinary one, with vkgen's template, plan and check."""
