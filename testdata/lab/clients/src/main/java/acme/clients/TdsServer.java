package acme.clients;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import lab.Lab;
import lab.Threads;
import lab.Traffic;

/**
 * Enough of SQL Server's protocol for its real driver to log in and begin a transaction. The first update is answered,
 * and no later one, as if they waited for its row.
 */
final class TdsServer {
    static final int FIRST_SESSION = 51;

    private static final int PRELOGIN = 0x12;
    private static final int LOGIN = 0x10;
    private static final int HEADER_BYTES = 8;
    /** Version 16, and no encryption. */
    private static final int[] GREETING = {0, 0, 11, 0, 6, 1, 0, 17, 0, 1, 0xff, 16, 0, 0, 0, 0, 0, 2};
    private static final int[] COLLATION = {0xe3, 8, 0, 7, 5, 9, 4, 0xd0, 0, 0x34, 0};
    private static final int[] WELCOME = {0xad, 10, 0, 1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0};
    private static final int[] TRANSACTION_BEGUN = {0xe3, 11, 0, 8, 8, 1, 0, 0, 0, 0, 0, 0, 0, 0};
    private static final int[] DONE = {0xfd, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    private static final AtomicBoolean IS_LOCKED = new AtomicBoolean();

    /** The session whose update was answered. */
    static volatile int owner;

    private TdsServer() {}

    static void start() throws IOException {
        ServerSocket server = new ServerSocket(Lab.number("tds.port"), 50, InetAddress.getByName(Lab.HOST));
        Threads.start("tds-acceptor", () -> {
            for (int next = FIRST_SESSION; !Thread.interrupted(); next++) {
                Socket client = server.accept();
                int session = next;
                Threads.start("tds-" + session, () -> Traffic.succeeds(() -> serve(client, session)));
            }
        });
    }

    private static void serve(Socket client, int session) throws IOException {
        DataInputStream in = new DataInputStream(client.getInputStream());
        while (!Thread.interrupted()) {
            int kind = in.readUnsignedShort() >> 8;
            byte[] rest = in.readNBytes(in.readUnsignedShort() - HEADER_BYTES / 2);
            boolean updates = new String(rest, StandardCharsets.ISO_8859_1).replace("\0", "").contains("update");
            if (kind == PRELOGIN) {
                answer(client, session, GREETING);
            } else if (kind == LOGIN) {
                answer(client, session, COLLATION, WELCOME, DONE);
            } else if (!updates) {
                answer(client, session, DONE);
            } else if (!IS_LOCKED.getAndSet(true)) {
                owner = session;
                answer(client, session, TRANSACTION_BEGUN, DONE);
            }
        }
    }

    private static void answer(Socket client, int session, int[]... tokens) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (int[] token : tokens) {
            for (int value : token) {
                body.write(value);
            }
        }
        DataOutputStream out = new DataOutputStream(client.getOutputStream());
        out.writeShort(0x0401);
        out.writeShort(HEADER_BYTES + body.size());
        out.writeShort(session);
        out.writeShort(0x0100);
        body.writeTo(out);
    }
}
