package acme.pools.async;

import acme.pools.AsyncPool;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Task;
import lab.Threads;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/**
 * OkHttp's dispatcher, which limits calls and not connections. A loan is a running call, which has a thread of its own
 * until its callback returns, and so cannot leak. The limit is for a host name, whatever the port.
 */
public final class OkHttp extends AsyncPool {
    private final OkHttpClient client;

    public OkHttp(String name) {
        super(name);
        client = new OkHttpClient.Builder()
                .readTimeout(HOUR_MILLIS, TimeUnit.MILLISECONDS)
                .addInterceptor(this::authorize)
                .build();
        client.dispatcher().setMaxRequestsPerHost(CAPACITY);
        track(null, CAPACITY, () -> 0, client.dispatcher()::runningCallsCount);
    }

    @Override
    protected boolean lendsToThreads() {
        return true;
    }

    @Override
    protected CompletionStage<?> quick() {
        return get("/accounts", () -> {});
    }

    @Override
    protected void slow() {
        get("/slow", () -> {});
    }

    /** The callback waits for the answer to a second call. */
    @Override
    protected void nested(CompletableFuture<Void> dry) {
        get("/accounts", () -> {
            dry.get();
            quick().toCompletableFuture().get();
        });
    }

    /** This is the first code of the application that runs on a call's thread. */
    private Response authorize(Interceptor.Chain chain) throws IOException {
        ledger().got();
        return chain.proceed(chain.request().newBuilder().header("Authorization", "Bearer " + Lab.PASSWORD).build());
    }

    private CompletionStage<String> get(String path, Task afterwards) {
        Request request = new Request.Builder().url("http://" + endpoint("web") + path + "?token=" + Lab.PASSWORD).build();
        CompletableFuture<String> answer = new CompletableFuture<>();
        client.newCall(request).enqueue(new Callback() {
            @Override
            public void onResponse(Call call, Response response) throws IOException {
                String body = response.body().string();
                Threads.job(afterwards).run();
                ledger().returned();
                answer.complete(body);
            }

            @Override
            public void onFailure(Call call, IOException error) {
                ledger().returned();
                answer.completeExceptionally(error);
            }
        });
        return answer;
    }

    @Override
    protected int pending() {
        return client.dispatcher().queuedCallsCount();
    }
}
