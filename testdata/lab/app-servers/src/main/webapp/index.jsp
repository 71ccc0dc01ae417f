<%-- A page, because a servlet would need one class for javax.servlet and one for jakarta.servlet. --%>
<%@ page contentType="text/plain" session="false" trimDirectiveWhitespaces="true" %>
<%= acme.orders.Orders.serve(request.getQueryString()) %>
