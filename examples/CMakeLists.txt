spur_program(shop SOURCES shop.c USES spur_trace Threads::Threads)
spur_program(count_events SOURCES count_events.c USES spur_shared)
spur_program(write_timeline SOURCES write_timeline.c USES spur_shared)
spur_program(write_trace SOURCES write_trace.c USES spur_shared)
