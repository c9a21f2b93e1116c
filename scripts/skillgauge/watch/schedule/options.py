"""What a schedule can be set to."""

import sys

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAILY = "daily"
SCHEDULER_NAMES = ("cron", "launchd")
USUAL_SCHEDULER = "launchd" if sys.platform == "darwin" else "cron"
