"""Is the slope heading for failure, and when?"""
