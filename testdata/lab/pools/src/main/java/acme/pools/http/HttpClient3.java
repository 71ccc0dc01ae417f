package acme.pools.http;

import acme.pools.Counter;
import acme.pools.Peek;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import lab.Beans;
import lab.Lab;
import lab.Truth;
import org.apache.commons.httpclient.HostConfiguration;
import org.apache.commons.httpclient.HttpClient;
import org.apache.commons.httpclient.MultiThreadedHttpConnectionManager;
import org.apache.commons.httpclient.UsernamePasswordCredentials;
import org.apache.commons.httpclient.auth.AuthScope;
import org.apache.commons.httpclient.methods.GetMethod;

/** commons-httpclient 3, which waits without a limit unless told otherwise. */
public final class HttpClient3 extends Route<GetMethod> {
    private final MultiThreadedHttpConnectionManager manager;
    private final HttpClient client;
    private final HostConfiguration host = new HostConfiguration();
    private final List<GetMethod> history = new CopyOnWriteArrayList<>();

    public HttpClient3(String name) {
        this(name, "web", new MultiThreadedHttpConnectionManager());
        manager.getParams().setDefaultMaxConnectionsPerHost(CAPACITY);
    }

    private HttpClient3(String name, String server, MultiThreadedHttpConnectionManager manager) {
        super(name, server);
        this.manager = manager;
        client = Beans.put(name + "-client", new HttpClient(manager));
        client.getState().setCredentials(AuthScope.ANY, new UsernamePasswordCredentials("app", Lab.PASSWORD));
        host.setHost(Lab.HOST, port, "http");
        Counter idle = () -> count("freeConnections");
        track(endpoint(server), CAPACITY, idle, () -> count("numConnections") - idle.read())
                .waitersCountedBy((Counter) () -> count("waitingThreads"));
    }

    private int count(String field) throws Exception {
        Object pool = Peek.at(manager, "connectionPool");
        synchronized (pool) {
            Object ofHost = ((Map<?, ?>) Peek.at(pool, "mapHosts")).get(host);
            return ofHost == null ? 0 : Peek.counter(ofHost, field).read();
        }
    }

    @Override
    public HttpClient3 sibling() {
        manager.getParams().setMaxTotalConnections(TIGHT_TOTAL);
        return new HttpClient3(name + "-partner", "partner", manager);
    }

    @Override
    int total() {
        return manager.getParams().getMaxTotalConnections();
    }

    @Override
    GetMethod get(String uri) throws IOException {
        GetMethod request = new GetMethod(uri);
        request.setRequestHeader("Authorization", AUTHORIZATION);
        client.executeMethod(request);
        return request;
    }

    @Override
    protected void giveBack(GetMethod request) {
        request.releaseConnection();
    }

    /** The pool replaces a connection that has been collected as garbage, so a leak lasts only if something keeps it. */
    @Override
    protected void forget(GetMethod request) {
        history.add(request);
        Truth.stuckMayBeUnproved();
    }
}
