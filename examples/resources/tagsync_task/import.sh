terraform import tagsync_task.boilers boilers
