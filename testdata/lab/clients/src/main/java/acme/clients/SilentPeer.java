package acme.clients;

import com.amazonaws.ClientConfiguration;
import com.amazonaws.services.s3.AmazonS3;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.URLConnection;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Traffic;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.hc.core5.util.Timeout;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.HttpClients;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/**
 * Holders call a peer that never answers. The option `time-out` goes into the client's setting as it is, and a request
 * counts only if its call took one to three seconds, so a wrong unit shows.
 */
public final class SilentPeer implements Scenario {
    private final int timeOut = Lab.number("time-out");

    @Override
    public void provoke() throws Exception {
        GenericObjectPool<StringBuilder> pool = Beans.put("pool", Parts.plainPool());
        Task call = callOf(Lab.option("client"));
        Traffic.start("worker", Parts.CAPACITY + 2, () -> {
            StringBuilder member = pool.borrowObject();
            long start = System.nanoTime();
            Traffic.succeeds(call);
            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
            pool.returnObject(member);
            Lab.check(seconds >= 1 && seconds < 3, "the call did not last as long as its time-out");
        });
    }

    private Task callOf(String client) throws Exception {
        switch (client) {
            case "postgresql":
                return () -> query(client, "select pg_sleep(3600)");
            case "mysql":
            case "mariadb":
                return () -> query(client, "select sleep(3600)");
            case "sqlserver":
                TdsServer.start();
                query(client, "update stock set n = 1");
                return () -> query(client, "update stock set n = 2");
            case "oracle":
                return logInToOracle();
            case "jedis":
                return this::awaitAReplica;
            case "httpclient4":
                RequestConfig settings = RequestConfig.custom().setSocketTimeout(timeOut).build();
                return () -> HttpClients.custom().setDefaultRequestConfig(settings).build().execute(new HttpGet(slow()));
            case "httpclient5":
                return () -> getWithHttpClient5(slow());
            case "okhttp":
                OkHttpClient okHttp = new OkHttpClient.Builder().readTimeout(Duration.ofMillis(timeOut)).build();
                return () -> okHttp.newCall(new Request.Builder().url(slow()).build()).execute();
            case "s3":
                AmazonS3 s3 = Parts.s3(new ClientConfiguration().withSocketTimeout(timeOut));
                return () -> s3.getObject("slow", "picture");
            case "jdk":
                HttpClient jdk = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
                HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(slow()));
                HttpRequest limited = (timeOut > 0 ? request.timeout(Duration.ofMillis(timeOut)) : request).build();
                return () -> jdk.send(limited, BodyHandlers.discarding());
            case "url":
                return () -> getWithUrlConnection(slow());
            default:
                return this::getWithASocket;
        }
    }

    private static String slow() {
        return Urls.web("/slow");
    }

    private void query(String driver, String sql) throws Exception {
        try (Connection connection = DriverManager.getConnection(Urls.jdbc(driver) + "socketTimeout=" + timeOut);
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** The listener never accepts, so the driver reads in vain after its first packet. */
    private Task logInToOracle() throws Exception {
        ServerSocket listener = Beans.put("listener", new ServerSocket(0, 1000, InetAddress.getByName(Lab.HOST)));
        Properties settings = new Properties();
        settings.setProperty("user", "app");
        settings.setProperty("password", Lab.PASSWORD);
        settings.setProperty("oracle.jdbc.ReadTimeout", Integer.toString(timeOut));
        String url = "jdbc:oracle:thin:@//" + Lab.HOST + ":" + listener.getLocalPort() + "/shop";
        return () -> DriverManager.getConnection(url, settings);
    }

    private void awaitAReplica() {
        try (Jedis jedis = new Jedis(Lab.HOST, Lab.number("redis.port"), timeOut)) {
            jedis.auth(Lab.PASSWORD);
            jedis.sendCommand(Protocol.Command.WAIT, "1", "0");
        }
    }

    private void getWithHttpClient5(String url) throws Exception {
        org.apache.hc.client5.http.impl.classic.HttpClients.custom()
                .disableAutomaticRetries()
                .setDefaultRequestConfig(org.apache.hc.client5.http.config.RequestConfig.custom()
                        .setResponseTimeout(Timeout.ofMilliseconds(timeOut))
                        .build())
                .build()
                .execute(new org.apache.hc.client5.http.classic.methods.HttpGet(url), response -> null);
    }

    private void getWithUrlConnection(String url) throws Exception {
        URLConnection connection = URI.create(url).toURL().openConnection();
        connection.setReadTimeout(timeOut);
        connection.getInputStream().close();
    }

    private void getWithASocket() throws Exception {
        try (Socket socket = new Socket(Lab.HOST, Lab.number("web.port"))) {
            socket.setSoTimeout(timeOut);
            socket.getOutputStream().write("GET /slow HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            Lab.check(socket.getInputStream().read() < 0, "the silent peer has answered");
        }
    }
}
