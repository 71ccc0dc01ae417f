package acme.web;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.servlet.GenericServlet;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import lab.Lab;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.modeler.Registry;

/** An embedded Tomcat on loopback, and the browsers that call it. */
final class WebServer {
    static final int THREADS = 20;

    private final int port = Lab.number("http.port");
    private final Tomcat tomcat = new Tomcat();
    private final List<Socket> browsers = new ArrayList<>();
    private final Context context;

    WebServer() {
        Registry.disableRegistry();
        tomcat.setSilent(true);
        tomcat.setPort(port);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", Lab.HOST);
        connector.setProperty("maxThreads", String.valueOf(THREADS));
        context = tomcat.addContext("", null);
    }

    void route(String path, Consumer<ServletRequest> handler) {
        Tomcat.addServlet(context, path, new Endpoint(handler)).setAsyncSupported(true);
        context.addServletMappingDecoded(path, path);
    }

    void start() throws LifecycleException {
        tomcat.start();
    }

    /** Sends requests, each on a connection that stays open, without waiting for replies. */
    void call(String path, int times) throws IOException {
        for (int sent = 0; sent < times; sent++) {
            Socket browser = new Socket(Lab.HOST, port);
            browser.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            browsers.add(browser);
        }
    }

    /** Sends one request and waits for its reply. */
    void fetch(String path) throws IOException {
        call(path, 1);
        Lab.check(browsers.get(browsers.size() - 1).getInputStream().read() > 0, "no reply to " + path);
    }

    private static final class Endpoint extends GenericServlet {
        private static final long serialVersionUID = 1;

        private final transient Consumer<ServletRequest> handler;

        Endpoint(Consumer<ServletRequest> handler) {
            this.handler = handler;
        }

        @Override
        public void service(ServletRequest request, ServletResponse response) {
            handler.accept(request);
        }
    }
}
