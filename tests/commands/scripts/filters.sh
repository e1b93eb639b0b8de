# Rules that overlap, with filters, exclusions and log levels, and change on the way.
"$TRACER" create "$NAME" -o out
"$TRACER" enable-event -u app:tick --filter 'n & 1 == 1 && word != "ca*"'
"$TRACER" enable-event -u app:tick -f 'word == "a<b*" || n < 3'
"$TRACER" enable-event -u 'app:*' --loglevel TRACE_WARNING --filter 'half > 7.2'
"$TRACER" enable-event -u 'app:i*' --loglevel-only info --filter 'n & 2 == 2 && ports[1] == 80'
"$TRACER" enable-event -u 'app:n*' --filter 'missing == 1'
"$TRACER" start
"$APP" 0 30
"$TRACER" disable-event -u 'app:tick,app:*'
"$APP" 30 40
"$TRACER" disable-event -u --all-events
"$TRACER" enable-event -u --all --exclude 'lttng_ust*,spur:*,app:tick,app:*fo' -f '$ctx.procname == "app"'
"$APP" 40 50
"$TRACER" destroy
echo "read out"
