"""Triggers: does Claude pick a skill when it should, and only then?"""
