"""Results: does a skill beat no skill?"""
