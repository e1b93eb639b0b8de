# Every context that both have, in two channels.
"$TRACER" create "$NAME" --set-url "file://$PWD/out"
"$TRACER" enable-channel -u --buffers-pid ids,spaces
"$TRACER" add-context -u -t vpid -t procname
"$TRACER" add-context -u -c ids -t vtid -t pthread_id -t ip
"$TRACER" add-context -u -c ids -t vuid -t veuid -t vsuid -t vgid -t vegid -t vsgid
for space in cgroup ipc mnt net pid user uts; do
    "$TRACER" add-context --userspace --channel spaces --type "${space}_ns"
done
"$TRACER" enable-event -u -c ids app:tick
"$TRACER" enable-event -u -c spaces app:info
"$TRACER" start
"$APP" 0 10
"$APP" 10 20
"$TRACER" stop
"$TRACER" destroy
echo "read out"
