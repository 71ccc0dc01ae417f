package acme.reports;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Timer;
import java.util.TimerTask;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** One timer's task reads from a peer that never answers. Another timer has nothing to do yet. */
public final class StuckTimer implements Scenario {
    private final Timer refresh = new Timer("refresh");
    private final Timer nightly = new Timer("nightly");
    private ServerSocket silent;

    @Override
    public void provoke() throws Exception {
        silent = new ServerSocket(0, 1, InetAddress.getByName(Lab.HOST));
        nightly.schedule(taskOf(() -> {}), 86_400_000);
        refresh.schedule(taskOf(Threads.job(this::fetchRates)), 0, 100);
        Truth.verdict("workers-stalled");
        Truth.hasNoPool();
    }

    private void fetchRates() throws Exception {
        try (Socket socket = new Socket(Lab.HOST, silent.getLocalPort())) {
            socket.getInputStream().read();
        }
    }

    private static TimerTask taskOf(Runnable work) {
        return new TimerTask() {
            @Override
            public void run() {
                work.run();
            }
        };
    }
}
