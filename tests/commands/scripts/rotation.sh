# Each chunk is read at the path that was printed for it.
"$TRACER" create "$NAME" --output out
"$TRACER" enable-event -u 'app:*' --exclude app:noise
"$TRACER" start
"$APP" 0 100
"$TRACER" rotate | sed -n 's/.*is now readable at /read /p'
"$APP" 100 150
"$TRACER" rotate "$NAME" | sed -n 's/.*is now readable at /read /p'
"$APP" 150 160
"$TRACER" destroy
printf 'read %s\n' out/archives/*-2 out
