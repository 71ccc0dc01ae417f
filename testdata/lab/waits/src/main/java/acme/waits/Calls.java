package acme.waits;

import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;

/** Calls to the world outside the JVM, which stops answering. */
final class Calls extends Obstacle {
    private static final AtomicInteger HOSTS = new AtomicInteger();
    private final String kind;
    private final Object sharedConnection = new Object();
    private Object httpClient;
    private boolean nameServerIsSilent;

    Calls(String kind, int millis, int workers) {
        super(millis, workers);
        this.kind = kind;
    }

    @Override
    void pass() throws Exception {
        String path = broken ? "/slow" : "/after/" + millis;
        URI uri = URI.create("http://" + Lab.HOST + ":" + Lab.number("web.port") + path);
        switch (kind) {
            case "socket":
                callOnASocket(path);
                break;
            case "convoy":
                synchronized (sharedConnection) {
                    callOnASocket(path);
                }
                break;
            case "url":
                try (InputStream body = uri.toURL().openStream()) {
                    Lab.check(body.read() > 0, "the answer is empty");
                }
                break;
            case "http-client":
                callWithTheJdksClient(uri);
                break;
            case "look-up":
                lookUp();
                break;
            default:
                runChild();
        }
    }

    private static void callOnASocket(String path) throws Exception {
        try (Socket socket = new Socket(Lab.HOST, Lab.number("web.port"))) {
            socket.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            Lab.check(socket.getInputStream().read(new byte[1000]) > 0, "the answer is empty");
        }
    }

    /** By reflection, since this is compiled for Java 8. */
    private void callWithTheJdksClient(URI uri) throws Exception {
        Class<?> client = Class.forName("java.net.http.HttpClient");
        Class<?> request = Class.forName("java.net.http.HttpRequest");
        synchronized (this) {
            httpClient = httpClient == null ? client.getMethod("newHttpClient").invoke(null) : httpClient;
        }
        Object builder = request.getMethod("newBuilder", URI.class).invoke(null, uri);
        Object built = Class.forName("java.net.http.HttpRequest$Builder").getMethod("build").invoke(builder);
        Object handler = Class.forName("java.net.http.HttpResponse$BodyHandlers").getMethod("discarding").invoke(null);
        client.getMethod("send", request, Class.forName("java.net.http.HttpResponse$BodyHandler"))
                .invoke(httpClient, built, handler);
    }

    /** The JVM takes names from the file "hosts", and no network is asked. A pipe in its place never answers. */
    private void lookUp() throws Exception {
        if (!broken) {
            Thread.sleep(millis);
            return;
        }
        synchronized (this) {
            if (!nameServerIsSilent) {
                Files.deleteIfExists(Paths.get("hosts"));
                Lab.check(new ProcessBuilder("/usr/bin/mkfifo", "hosts").start().waitFor() == 0, "no pipe was made");
                nameServerIsSilent = true;
            }
        }
        InetAddress.getByName("partner-" + HOSTS.incrementAndGet() + ".test");
    }

    /** With nothing to read, `cat` ends only when this JVM does. */
    private void runChild() throws Exception {
        ProcessBuilder child = broken ? new ProcessBuilder("/bin/cat") : new ProcessBuilder("/bin/sleep", "" + millis / 1000.0);
        Lab.check(child.start().waitFor() == 0, "the child has failed");
    }
}
