# Snapshots overlap, and one after a clear has only what came since.
"$TRACER" create "$NAME" --snapshot --output out
"$TRACER" enable-event -u 'app:*'
"$TRACER" start
"$APP" 0 100
"$TRACER" snapshot record
"$APP" 100 150
"$TRACER" snapshot record --name=second
"$TRACER" clear
"$APP" 150 160
"$TRACER" stop
"$TRACER" snapshot record --name=third "file://$PWD/elsewhere"
"$TRACER" destroy
printf 'read %s\n' out/snapshot-1-*-0 out/second-*-1 elsewhere/third-*-2
