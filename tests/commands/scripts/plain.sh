# Every event, of two programs, and none from before the start or after the stop.
"$TRACER" create "$NAME" --output=out
"$TRACER" enable-channel --userspace --subbuf-size=1M --num-subbuf=4 big
"$TRACER" enable-event --userspace --channel=big 'app:*'
"$APP" 900 910
"$TRACER" start
"$APP" 0 500
"$APP" 500 600
"$TRACER" stop
"$APP" 910 920
"$TRACER" destroy
echo "read out"
