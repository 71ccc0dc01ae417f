package acme.waits;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutorGroup;
import io.undertow.Undertow;
import io.undertow.server.handlers.BlockingHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import lab.Beans;
import lab.Lab;
import lab.Task;
import lab.Threads;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.AbstractHandler;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The workers that answer requests. Each method starts a team, and returns the way to send it one. */
final class Teams {
    /** Jetty takes its acceptor and its selector from the same pool. */
    private static final int JETTYS_OWN_THREADS = 2;

    private Teams() {}

    static Task start(String team, String name, int workers, Runnable handler) throws Exception {
        switch (team) {
            case "executor":
                ExecutorService executor = Executors.newFixedThreadPool(workers, Threads.named(name));
                return () -> executor.execute(handler);
            case "threads":
                BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
                Threads.start(name, workers, () -> consume(inbox));
                return () -> inbox.add(handler);
            case "tomcat":
                return sendTo(tomcat(workers, handler));
            case "netty":
                return sendTo(netty(workers, handler));
            case "jetty":
                return sendTo(jetty(workers, handler));
            default:
                return sendTo(undertow(workers, handler));
        }
    }

    private static void consume(BlockingQueue<Runnable> inbox) throws InterruptedException {
        while (!Thread.interrupted()) {
            inbox.take().run();
        }
    }

    /** The client does not wait for the answer, so that it is no waiter itself. */
    private static Task sendTo(int port) {
        return () -> {
            try (Socket socket = new Socket(Lab.HOST, port)) {
                socket.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            }
        };
    }

    private static int tomcat(int workers, Runnable handler) throws Exception {
        Tomcat tomcat = Beans.put("tomcat", new Tomcat());
        Connector connector = tomcat.getConnector();
        connector.setPort(0);
        connector.setProperty("address", Lab.HOST);
        connector.setProperty("minSpareThreads", "" + workers);
        connector.setProperty("maxThreads", "" + workers);
        Tomcat.addServlet(tomcat.addContext("", null), "shop", new Shop(handler)).addMapping("/");
        tomcat.start();
        return connector.getLocalPort();
    }

    private static int jetty(int workers, Runnable handler) throws Exception {
        QueuedThreadPool threads = new QueuedThreadPool(workers + JETTYS_OWN_THREADS, workers + JETTYS_OWN_THREADS);
        Server server = Beans.put("jetty", new Server(threads));
        ServerConnector connector = new ServerConnector(server, 1, 1);
        connector.setHost(Lab.HOST);
        connector.setAcceptQueueSize(Service.MOST_OUTSTANDING);
        server.addConnector(connector);
        server.setHandler(new AbstractHandler() {
            @Override
            public void handle(String target, Request base, HttpServletRequest request, HttpServletResponse response) {
                handler.run();
                base.setHandled(true);
            }
        });
        server.start();
        return connector.getLocalPort();
    }

    private static int undertow(int workers, Runnable handler) {
        Undertow.Builder builder = Undertow.builder().addHttpListener(0, Lab.HOST).setIoThreads(1).setWorkerThreads(workers);
        Undertow server = Beans.put("undertow", builder.setHandler(new BlockingHandler(exchange -> handler.run())).build());
        server.start();
        return ((InetSocketAddress) server.getListenerInfo().get(0).getAddress()).getPort();
    }

    /** The event loops read, and a group of executors does the work. */
    private static int netty(int workers, Runnable handler) throws InterruptedException {
        EventExecutorGroup blocking = new DefaultEventExecutorGroup(workers);
        ServerBootstrap server = new ServerBootstrap().group(new NioEventLoopGroup(1), new NioEventLoopGroup(4));
        server.channel(NioServerSocketChannel.class).childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(blocking, new SimpleChannelInboundHandler<Object>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, Object request) {
                        handler.run();
                    }
                });
            }
        });
        return ((InetSocketAddress) server.bind(Lab.HOST, 0).sync().channel().localAddress()).getPort();
    }

    private static final class Shop extends HttpServlet {
        private static final long serialVersionUID = 1;
        private final transient Runnable handler;

        Shop(Runnable handler) {
            this.handler = handler;
        }

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            handler.run();
        }
    }
}
