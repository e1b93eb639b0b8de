/*
 * Named places where a test can pause or kill a writer. They exist only in the tests' own build of
 * the tracer, whose programs define the function.
 */
#pragma once

#ifdef SPUR_STOP_POINTS
void spur_stop_point(const char *name);
#define SPUR_STOP_POINT(name) spur_stop_point(name)
#else
#define SPUR_STOP_POINT(name) ((void)0)
#endif
