"""Running `watch` from cron or launchd. The start-up hook imports `registry`, so this module imports nothing."""
