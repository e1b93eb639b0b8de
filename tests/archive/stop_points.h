/* Counts the steps by which files change, and kills the process before a chosen one. */
#pragma once

/* From now on. Each page of a write is a step, as SIGKILL can come between any two. */
void stop_after_steps(long count);
